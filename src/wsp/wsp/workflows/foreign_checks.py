"""The checks of the sensors, on a bag that wsp did not record."""

from pathlib import Path

from wsp.workflows.sources import open_path
from wsp_core.errors import WspError
from wsp_core.io.documents import read_document
from wsp_data.export.task3.report import sensors_report
from wsp_data.sensors.episode import check_episode
from wsp_data.sensors.report import SensorFinding, SensorReport
from wsp_data.sources.episode_data import EpisodeData, Sampling
from wsp_data.sources.foreign_bag import ForeignBag, TopicMapping
from wsp_data.sources.protocols import ValidationReport


def validate_foreign_bag(path: Path, mapping_file: Path) -> ValidationReport:
    """Checks the episode that an export would make. Raises `WspError` as that export would."""
    mapping = read_document(mapping_file, TopicMapping, "instruction: Pick it up.")
    if not isinstance(source := open_path(path), ForeignBag):
        raise WspError(f"{path} is not a foreign bag: leave out --mapping")
    source.spool()
    report, rows = SensorReport(), 0
    for episode in source.episodes(Sampling(mapping=mapping.model_dump(mode="json"))):
        rows += len(episode.state)
        span_s = (0.0, float(len(episode.state) / episode.fps))
        said = episode.provenance.get("warnings", ())
        warnings = tuple(SensorFinding("recording", path.name, *span_s, text) for text in said)
        report += check_episode(episode) + SensorReport(warnings=warnings)
    return sensors_report(report, path, f"{rows} rows")


def with_sensor_warnings(episode: EpisodeData) -> EpisodeData:
    """For an export, which takes a foreign bag whatever its sensors did."""
    report = check_episode(episode)
    return episode.with_warnings(found.message for found in (*report.failures, *report.warnings))
