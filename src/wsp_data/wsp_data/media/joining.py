"""Joins stretches of videos into one file, without encoding them again."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

Stretch = tuple[int, int]  # A first frame, which must be a keyframe, and a number of frames.


def can_join(first: Path, second: Path) -> bool:
    """Whether both are videos, and their decoders are set up alike."""
    import av

    try:
        with av.open(str(first)) as one, av.open(str(second)) as other:
            codecs = (one.streams.video[0].codec_context, other.streams.video[0].codec_context)
            return codecs[0].extradata == codecs[1].extradata
    except (av.FFmpegError, IndexError):
        return False


def join_videos(
    path: Path, sources: Iterable[tuple[Path, Iterable[Stretch]]], fps: Fraction
) -> None:
    """Writes an MP4 of each source's stretches, which are in order and were encoded apart."""
    import av

    written, last_dts = 0, None
    with av.open(str(path), "w", format="mp4", options={"movflags": "+faststart"}) as joined:
        for source, stretches in sources:
            with av.open(str(source)) as container:
                stream = container.streams.video[0]
                if not joined.streams.video:
                    joined.add_stream_from_template(stream, opaque=True)
                packets = enumerate(packet for packet in container.demux(stream) if packet.size)
                for first, count in stretches:
                    for number, packet in packets:
                        if number < first:
                            continue
                        assert packet.pts is not None and packet.dts is not None
                        shift = round((written - first) / fps / packet.time_base)
                        # A very short stretch is decoded with less delay than the one after it.
                        dts = packet.dts + shift
                        last_dts = dts if last_dts is None else max(dts, last_dts + 1)
                        packet.pts, packet.dts = packet.pts + shift, last_dts
                        packet.stream = joined.streams.video[0]
                        joined.mux(packet)
                        if number == first + count - 1:
                            break
                    written += count
