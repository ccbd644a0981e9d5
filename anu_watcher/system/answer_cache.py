"""Git's recent answers about commits, which never change. It is why a pass on an idle task starts no process."""

from collections import OrderedDict
from threading import Lock

from anu_watcher.system.git import Answer

Question = tuple[str, ...]
_ENTRIES, _BYTES_EACH = 8192, 8192


class AnswerCache:
    def __init__(self) -> None:
        self._answers: OrderedDict[Question, Answer] = OrderedDict()
        self._lock = Lock()

    def get(self, question: Question) -> Answer | None:
        with self._lock:
            if question in self._answers:
                self._answers.move_to_end(question)
            return self._answers.get(question)

    def keep(self, question: Question, answer: Answer) -> None:
        if len(answer.output) + sum(map(len, question)) <= _BYTES_EACH:
            with self._lock:
                self._answers[question] = answer
                if len(self._answers) > _ENTRIES:
                    self._answers.popitem(last=False)
