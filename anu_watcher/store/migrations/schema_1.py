"""The first schema."""

from anu_watcher.store.database import Database

_STATEMENTS = (
    """CREATE TABLE tasks (
        task_id TEXT PRIMARY KEY, watched INTEGER NOT NULL, changed_at REAL NOT NULL,
        view TEXT NOT NULL, place TEXT, watch TEXT, callback TEXT, intents TEXT, memory TEXT
    )""",
    "CREATE TABLE conditions (task_id TEXT NOT NULL, topic TEXT NOT NULL, data TEXT NOT NULL)",
    "CREATE INDEX conditions_of_task ON conditions (task_id)",
    "CREATE INDEX conditions_on_topic ON conditions (topic)",
    "CREATE TABLE timeline (number INTEGER PRIMARY KEY, task_id TEXT NOT NULL, at REAL NOT NULL, entry TEXT NOT NULL)",
    "CREATE INDEX timeline_of_task ON timeline (task_id)",
    "CREATE TABLE decisions (number INTEGER PRIMARY KEY AUTOINCREMENT, task_id TEXT NOT NULL, data TEXT NOT NULL)",
    """CREATE TABLE outbox (
        number INTEGER PRIMARY KEY AUTOINCREMENT, task_id TEXT NOT NULL, channel TEXT NOT NULL, slot TEXT UNIQUE,
        is_order INTEGER NOT NULL, due_at REAL, attempts INTEGER NOT NULL DEFAULT 0, failure TEXT, payload TEXT NOT NULL
    )""",
    "CREATE INDEX outbox_of_task ON outbox (task_id)",
    "CREATE INDEX outbox_on_channel ON outbox (channel)",
    "CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL)",
)


def migrate(database: Database) -> None:
    for statement in _STATEMENTS:
        database.rows(statement)
