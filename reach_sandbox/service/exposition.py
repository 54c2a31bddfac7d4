"""Prometheus's text format."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple, Protocol, runtime_checkable

_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n"})


class Sample(NamedTuple):
    metric: Metric
    value: float
    labels: Mapping[str, str]


class Metric(NamedTuple):
    name: str
    """A counter if it ends in `_total`, and else a gauge."""
    help: str

    def __call__(self, value: float, **labels: str) -> Sample:
        return Sample(self, value, labels)


@runtime_checkable
class Measured(Protocol):
    """A duty with metrics of its own."""

    def measure(self) -> Iterable[Sample]: ...


def exposition(samples: Iterable[Sample]) -> str:
    families: dict[Metric, list[Sample]] = {}
    for sample in samples:
        families.setdefault(sample.metric, []).append(sample)
    return "".join(f"{line}\n" for family in families.items() for line in _lines(*family))


def _lines(metric: Metric, samples: list[Sample]) -> Iterator[str]:
    yield f"# HELP {metric.name} {metric.help}"
    yield f"# TYPE {metric.name} {'counter' if metric.name.endswith('_total') else 'gauge'}"
    for _, value, labels in samples:
        pairs = ",".join(f'{name}="{text.translate(_ESCAPES)}"' for name, text in labels.items())
        yield f"{metric.name}{f'{{{pairs}}}' if pairs else ''} {value:.15g}"
