import pytest
from PIL import Image

from seealike.analysis.importers import import_files


@pytest.fixture
def read(tmp_path):
    """Import text as one file, or a dictionary of names and texts as several."""

    def read(content, **options):
        files = {"data.csv": content} if isinstance(content, str) else content
        for name, text in files.items():
            (tmp_path / name).write_text(text, encoding="utf-8")
        return import_files([tmp_path / name for name in files], **options)

    return read


@pytest.fixture
def images(tmp_path):
    def images(*names):
        for name in names:
            (tmp_path / "images" / name).parent.mkdir(parents=True, exist_ok=True)
            Image.new("L", (4, 4)).save(tmp_path / "images" / name)
        return tmp_path / "images"

    return images
