"""methods.md: what was done, in the past tense, with the works that it cites."""

from seealike import __version__
from seealike.analysis.report.wording import as_markdown

WORKS = {
    "Benjamini & Hochberg, 1995": "Benjamini, Y., & Hochberg, Y. (1995). Controlling the false "
    "discovery rate: A practical and powerful approach to multiple testing. Journal of the Royal "
    "Statistical Society B, 57(1), 289–300.",
    "Borji & Itti, 2014": "Borji, A., & Itti, L. (2014). Human vs. computer in scene and object "
    "recognition. IEEE Conference on Computer Vision and Pattern Recognition, 113–120.",
    "Cameron, Gelbach & Miller, 2011": "Cameron, A. C., Gelbach, J. B., & Miller, D. L. (2011). "
    "Robust inference with multiway clustering. Journal of Business & Economic Statistics, 29(2), "
    "238–249.",
    "Geirhos, Meding & Wichmann, 2020": "Geirhos, R., Meding, K., & Wichmann, F. A. (2020). Beyond "
    "accuracy: Quantifying trial-by-trial behaviour of CNNs and humans by measuring error "
    "consistency. Advances in Neural Information Processing Systems, 33.",
    "Holm, 1979": "Holm, S. (1979). A simple sequentially rejective multiple test procedure. "
    "Scandinavian Journal of Statistics, 6(2), 65–70.",
    "Kendall, 1938": "Kendall, M. G. (1938). A new measure of rank correlation. Biometrika, "
    "30(1/2), 81–93.",
    "Macmillan & Kaplan, 1985": "Macmillan, N. A., & Kaplan, H. L. (1985). Detection theory "
    "analysis of group data: Estimating sensitivity from average hit and false-alarm rates. "
    "Psychological Bulletin, 98(1), 185–199.",
    "Plackett, 1975": "Plackett, R. L. (1975). The analysis of permutations. Applied Statistics, "
    "24(2), 193–202.",
    "Satterthwaite, 1946": "Satterthwaite, F. E. (1946). An approximate distribution of estimates "
    "of variance components. Biometrics Bulletin, 2(6), 110–114.",
    "Zhang, Samaras & Zelinsky, 2008": "Zhang, W., Samaras, D., & Zelinsky, G. J. (2008). "
    "Classifying objects based on their visual similarity to target categories. Proceedings of the "
    "30th Annual Conference of the Cognitive Science Society, 1856–1861.",
}
"""By the words that cite them."""

_ORDER = ("Data", "Models", "Measures", "Statistics")


INTERVALS = """Intervals are 95% intervals that treat both participants and stimuli as samples. The
variances from resampling participants and from resampling stimuli were added, less the
trial-to-trial variance that both contain (Cameron, Gelbach & Miller, 2011), and referred to
Student's t with approximate degrees of freedom (Satterthwaite, 1946). No interval or test is given
where the data were too few to support one."""

MODEL_INTERVALS = """Accuracy was the mean over classes of the share of right answers. Its 95%
intervals treat the images of each class as a sample. Differences were tested by t tests paired on
the same images, and corrected for their number (Holm, 1979)."""

VERDICT = """A model counted as like people if its score exceeded zero both by this t test and by a
randomisation test of its answers, or by the latter alone where there was no interval. The larger
p value was doubled and corrected for the number of models (Holm, 1979), with α = .05. Models were
ranked only against others that had been trained alike, on the trials that all of them had answered.
Their differences were tested by paired t tests, corrected over all pairs of models in the same way.
Each trained model was treated as a fixed observer."""


class Methods:
    """Paragraphs under headings. A work of `WORKS` is listed once a paragraph cites it."""

    def __init__(self) -> None:
        self._paragraphs: dict[str, list[str]] = {heading: [] for heading in _ORDER}
        self._references: set[str] = set()

    def add(self, heading: str, paragraph: str, *references: str) -> None:
        """`references` are further works in full, which `WORKS` lacks."""
        self._paragraphs.setdefault(heading, []).append(" ".join(paragraph.split()))
        self._references |= {full for short, full in WORKS.items() if short in paragraph}
        self._references |= set(references)

    @property
    def sections(self) -> dict[str, list[str]]:
        software = {"Software": [f"The analysis used seealike {__version__}."]}
        references = {"References": sorted(self._references)} if self._references else {}
        return (
            {heading: own for heading, own in self._paragraphs.items() if own}
            | software
            | references
        )

    def __str__(self) -> str:
        lines = ["# Methods"]
        for heading, paragraphs in self.sections.items():
            lines += [f"## {heading}", *map(as_markdown, paragraphs)]
        return "\n\n".join(lines) + "\n"

    def _repr_markdown_(self) -> str:
        return str(self)
