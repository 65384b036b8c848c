"""Trials in forks of the lab.

A fork costs more than a small test, so one fork tries a batch of edits in turn. It then runs the
test unedited. If that has changed, an edit left something behind, and each is tried again alone.
"""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Iterator
from functools import partial
from time import monotonic, process_time

from .trials import Trial, Trials
from .workers import Answer, Job, Workers

_WIDTH = min(os.cpu_count() or 1, 8)
_LARGEST_BATCH = 24
_BATCH_SECONDS = 0.15


class Batches:
    def __init__(self, trials: Trials, workers: Workers) -> None:
        self._trials, self._workers = trials, workers
        self._waiting: deque[Trial] = deque()
        self._alone: deque[Trial] = deque()

    def run(self, deadline: float) -> Iterator[Answer]:
        self._waiting.extend(self._trials.planned(deadline))
        while (self._waiting or self._alone) and monotonic() < deadline:
            for job, answer in self._workers.run(self._jobs(), _WIDTH, deadline):
                yield from self._results(job.label, answer)

    def _jobs(self) -> Iterator[Job]:
        controls = self._trials.controls
        seconds = controls.seconds[self._trials.test]
        size = min(max(round(_BATCH_SECONDS / max(seconds, 1e-3)), 4), _LARGEST_BATCH)
        while self._waiting or self._alone:
            batch = [self._alone.popleft()] if self._alone else []
            if not batch:
                taken = [self._waiting.popleft() for _ in range(min(size, len(self._waiting)))]
                for trial in taken:
                    can_share = controls.is_repeatable and not self._trials.is_cached(trial)
                    (batch if can_share else self._alone).append(trial)
                batch = batch or [self._alone.popleft()]
            yield Job(partial(self._attempt, batch), 10 * seconds * len(batch) + 2, True, batch)

    def _attempt(self, batch: list[Trial], scratch: str) -> Iterator[Answer]:
        start, tried = process_time(), 0
        for tried, trial in enumerate(batch, 1):
            yield {str(tried - 1): self._trials.attempt(trial, scratch)}
            if tried >= 4 and process_time() - start > 2 * _BATCH_SECONDS:
                break
        if len(batch) > 1:
            yield {"tried": tried, "is_clean": self._trials.has_left_no_trace(scratch)}

    def _results(self, batch: list[Trial], answer: Answer) -> Iterator[Answer]:
        tried = answer.get("tried", len(batch))
        self._waiting.extendleft(reversed(batch[tried:]))
        if len(batch) > 1 and not answer.get("is_clean"):
            self._alone.extend(batch[:tried])
            return
        for number, trial in enumerate(batch[:tried]):
            if (result := answer.get(str(number), {"outcome": "broken"})) is not None:
                yield self._trials.told(trial, result)
