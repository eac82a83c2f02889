"""The text that holds a state: its version, and then in base64 the message and its checksum."""

import binascii
import zlib

from google.protobuf.message import DecodeError

from tfmeta.errors import ReadError
from tfmeta.paths import FeaturePath, dotted
from tfmeta.proto.statistics_state_pb2 import FeatureState

VERSION = 1

_CHECKSUM_BYTES = 4


def sealed(state: FeatureState) -> str:
    content = state.SerializeToString()
    return f"{VERSION}:{binascii.b2a_base64(content + _checksum(content), newline=False).decode()}"


def opened(text: object, path: FeaturePath) -> FeatureState:
    """The state in the value of a custom statistic. Raises ReadError."""
    version, _, encoded = text.partition(":") if isinstance(text, str) else ("", "", "")
    if version != str(VERSION):
        if version.isdecimal() and len(version) < 6 and int(version) > VERSION:
            raise ReadError(
                f"the state of {dotted(path)!r} has version {version}, and this tfmeta reads version {VERSION}; "
                "upgrade tfmeta"
            )
        raise damaged(path)
    try:
        packed = binascii.a2b_base64(encoded)
        content = packed[:-_CHECKSUM_BYTES]
        if content and packed[-_CHECKSUM_BYTES:] == _checksum(content):
            return FeatureState.FromString(content)
    except (ValueError, DecodeError):
        pass
    raise damaged(path)


def damaged(path: FeaturePath) -> ReadError:
    return ReadError(
        f"the stored state of {dotted(path)!r} is damaged; compute the statistics again, "
        "or keep what else they hold with `tfmeta stats FILE --no-state -o NEW_FILE`"
    )


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(_CHECKSUM_BYTES, "little")
