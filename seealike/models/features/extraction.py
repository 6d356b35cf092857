"""Features of many images for many models: one decode each, every core, kept in the cache."""

import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from seealike import __version__, work
from seealike.errors import InputError
from seealike.files import file_hash
from seealike.models._numeric.arrays import Floats, Indices
from seealike.models.descriptors.base import Descriptor, LearnedDescriptor, fit_together
from seealike.models.descriptors.picture import Picture
from seealike.models.features import cache
from seealike.models.features.own import FeaturesFile, Function
from seealike.models.networks import Network
from seealike.stimuli import conditions, duplicates, framing
from seealike.stimuli.decoding import Pixels, decode

BATCH = 16
_VECTORS_WORTH_PROCESSES = 20_000
_MOST_BYTES_IN_MEMORY = 2**28
_FRAMING = file_hash(framing.__file__)


class View(NamedTuple):
    """An image as a model is to see it."""

    path: Path
    content: str
    """The hash of the file."""
    condition: str = ""
    framed: bool = False
    """Whether the object is first cut out of its background."""

    def pixels(self) -> Pixels:
        source = framing.frame_object(self.path).pixels if self.framed else decode(self.path)
        return conditions.apply(self.condition, source) if self.condition else source

    def key(self) -> str:
        """Equal for views with the same pixels."""
        steps = [step for step in conditions.steps(self.condition) if step[0] != "original"]
        done = (steps, conditions.VERSION) if steps else None
        return cache.key(self.content, done, self.framed and _FRAMING)


class Source:
    """One model's features, with one vocabulary if it has any, for some `rows` of the views."""

    def __init__(self, model: Descriptor, sample: Sequence[View], rows: Indices) -> None:
        self.learns = isinstance(model, LearnedDescriptor)
        self.model: Descriptor = clone(model) if self.learns else model
        self.sample = sample if self.learns else []
        self.rows = rows
        self.lasting = model.lasting if isinstance(model, Function | FeaturesFile) else True
        """Whether the cache can tell when the model changes, and so may keep its results."""
        self.unsaved: dict[str, cache.Arrays] = {}
        settings = sorted(model.get_params().items()) if self.lasting else None
        if isinstance(model, Network | Function):
            settings = [("identity", model.identity())]
        learned_from = [view.key() for view in self.sample]
        self._origin: tuple[object, ...] = (__version__, model.version, settings, learned_from)
        if not type(model).__module__.startswith("seealike."):  # It may inherit a name of ours.
            self._origin += (repr(type(model)),)
        self.prefix = cache.key(model.name, self._origin)

    def state_key(self) -> str:
        """Equal for the sources that learn the same vocabulary."""
        return cache.key("state", self.model.family, self._origin)


class Extraction:
    """Computes what the cache lacks, and then serves features one source at a time."""

    def __init__(self, views: Sequence[View], sources: Sequence[Source]) -> None:
        self.views = views
        self.keys = [view.key() for view in views]
        self.sources = sources
        for source in sources:
            if isinstance(source.model, FeaturesFile):
                self.features(source)  # What the file lacks is named before any long work.

    def missing(self) -> dict[int, list[Source]]:
        """The sources yet to be computed, by row. Of views with the same pixels, one stands in."""
        first = {key: row for row, key in reversed(list(enumerate(self.keys)))}
        missing = defaultdict(list)
        for source in self.sources:
            if not isinstance(source.model, FeaturesFile):
                wanted = {self.entry(source, row): first[self.keys[row]] for row in source.rows}
                done = cache.present(wanted) if source.lasting else source.unsaved
                for entry, row in wanted.items():
                    if entry not in done:
                        missing[row].append(source)
        return dict(sorted(missing.items()))

    def entry(self, source: Source, row: int) -> str:
        return source.prefix + self.keys[row]

    def seconds(self, counted: set[str]) -> float:
        """The processor time that `run` will take, from a few images. Entries in `counted` are
        left out, and this extraction's are added to it."""
        missing = {}
        for row, sources in self.missing().items():
            if new := [source for source in sources if self.entry(source, row) not in counted]:
                missing[row] = new
                counted.update(self.entry(source, row) for source in new)
        learn(dict.fromkeys(chain.from_iterable(missing.values())))
        rows = list(missing)[:: len(missing) // BATCH + 1]
        job = [(self.views[row], [source.model for source in missing[row]]) for row in rows]
        list(work.in_threads(_packed, [job[:1]]))  # Compiled code loads on first use.
        start = time.process_time()
        list(work.in_threads(_packed, [job]))
        return (time.process_time() - start) * len(missing) / max(len(rows), 1)

    def run(self) -> None:
        missing = self.missing()
        learn(dict.fromkeys(chain.from_iterable(missing.values())))
        rows = list(missing)
        batches = [rows[start : start + BATCH] for start in range(0, len(rows), BATCH)]
        jobs = (
            [(self.views[row], [source.model for source in missing[row]]) for row in batch]
            for batch in batches
        )
        # Networks and users' functions stay in this process, with its one copy of their weights.
        movable = not any(isinstance(source.model, Network | Function) for source in self.sources)
        long = sum(map(len, missing.values())) > _VECTORS_WORTH_PROCESSES
        packs = work.spread(_packed, jobs, processes=movable and long)
        results = work.progress(packs, "Describing images", len(batches))
        for described, batch in zip(results, batches, strict=True):
            entries = {}
            places = ((row, source) for row in batch for source in missing[row])
            for (row, source), packed in zip(places, described, strict=True):
                if source.lasting:
                    entries[self.entry(source, row)] = packed
                else:
                    source.unsaved[self.entry(source, row)] = cache.unpack(*packed)
            cache.store_packed(entries)

    def features(self, source: Source) -> Floats:
        """The source's rows x features."""
        if isinstance(source.model, FeaturesFile):
            views = [self.views[row] for row in source.rows]
            return source.model.look_up([(v.path, v.condition, v.content) for v in views])
        places = defaultdict(list)
        for place, row in enumerate(source.rows):
            places[self.entry(source, row)].append(place)
        table = np.empty((0, 0), np.float32)
        for entry, (vector,) in cache.stream(places) if source.lasting else source.unsaved.items():
            table = table if len(table) else _table(len(source.rows), len(vector))
            if len(vector) != table.shape[1]:
                raise InputError(
                    f"{source.model.name} gave {len(vector):,} features for one image "
                    f"and {table.shape[1]:,} for another."
                )
            for place in places.pop(entry):
                table[place] = vector
        if places:
            raise InputError("The cache was emptied during the run. Run the command again.")
        return table


def learn(sources: Iterable[Source]) -> None:
    """Give each source its vocabulary, from the cache or from its sample."""
    by_sample = defaultdict(list)
    for source in sources:
        if source.learns:
            by_sample[tuple(source.sample)].append(source)
    for sample, learners in by_sample.items():
        states = cache.load(source.state_key() for source in learners)
        if new := [source for source in learners if source.state_key() not in states]:
            fit_together([source.model for source in new], work.in_threads(_limited, sample))
            learned = {source.state_key(): source.model.state_ for source in new}
            entries = {key: (np.array(list(each)), *each.values()) for key, each in learned.items()}
            cache.store(entries)
            states |= entries
        for source in learners:
            names, *arrays = states[source.state_key()]
            source.model.load(dict(zip(names.tolist(), arrays, strict=True)))


def describe(job: Sequence[tuple[View, Sequence[Descriptor]]]) -> Iterator[Floats]:
    """The features of each view by each of its models. A network takes its views in one batch."""
    vectors: dict[tuple[int, int], Any] = {}
    waiting = defaultdict(list)
    for index, (view, models) in enumerate(job):
        picture = Picture(view.pixels())
        for place, model in enumerate(models):
            if isinstance(model, Network):
                waiting[model].append((index, place))
            step = model.prepare if isinstance(model, Network) else model.describe
            vectors[index, place] = step(picture)
    for network, places in waiting.items():
        vectors.update(zip(places, network.run([vectors[each] for each in places]), strict=True))
    for (index, place), vector in vectors.items():
        if not np.isfinite(vector).all():
            view, models = job[index]
            raise InputError(f"{models[place].name} gave NaN or infinity for {view.path}.")
        yield np.asarray(vector, np.float32)


def _packed(job: Sequence[tuple[View, Sequence[Descriptor]]]) -> list[cache.Packed]:
    return [cache.pack((vector,)) for vector in describe(job)]


def _limited(view: View) -> Pixels:
    return Picture(view.pixels()).colour8()


def _table(rows: int, columns: int) -> Floats:
    """Large tables are backed by a nameless file, so that the system can page them out."""
    if 4 * rows * columns <= _MOST_BYTES_IN_MEMORY:
        return np.empty((rows, columns), np.float32)
    with tempfile.TemporaryFile(dir=cache.folder()) as file:
        return np.asarray(np.memmap(file, np.float32, "w+", shape=(rows, columns)))


def fingerprints(views: Sequence[View]) -> list[duplicates.Fingerprint]:
    """What tells duplicates among the views' files. One error names all that cannot be read."""
    framed = any(view.framed for view in views)

    def fingerprint(pixels: Pixels) -> duplicates.Fingerprint:
        return duplicates.fingerprint(framing.frame_object(pixels).pixels if framed else pixels)

    settings = ("fingerprint", duplicates.VERSION, framed and _FRAMING)
    paths, hashes = [view.path for view in views], [view.content for view in views]
    return cache.cached_map(fingerprint, paths, settings, "Checking images", hashes)
