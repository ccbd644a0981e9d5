"""Git's recent answers about commits, which never change. It is why a pass on an idle task starts no process."""

from collections import OrderedDict
from threading import Lock

from anu_watcher.system.git import Answer

Question = tuple[str, ...]
_CAPACITY, _LARGEST, _OVERHEAD = 4 << 20, 32 << 10, 600  # bytes


class AnswerCache:
    def __init__(self) -> None:
        self._answers: OrderedDict[Question, Answer] = OrderedDict()
        self._size = 0
        self._lock = Lock()

    def get(self, question: Question) -> Answer | None:
        with self._lock:
            if question in self._answers:
                self._answers.move_to_end(question)
            return self._answers.get(question)

    def keep(self, question: Question, answer: Answer) -> None:
        with self._lock:
            if question in self._answers or _size(question, answer) > _LARGEST:
                return
            self._answers[question] = answer
            self._size += _size(question, answer)
            while self._size > _CAPACITY:
                self._size -= _size(*self._answers.popitem(last=False))


def _size(question: Question, answer: Answer) -> int:
    return _OVERHEAD + len(answer.output) + sum(map(len, question))
