"""The snapshot that a table's path stands for. The table's library is imported only then."""

from tfmeta import storage
from tfmeta.errors import ReadError
from tfmeta.extras import require
from tfmeta.io.sources.inventory import Inventory


def snapshot_at(entry: storage.Entry, snapshot: int | None) -> Inventory:
    """A table's folder or an Iceberg metadata file, at its current version unless one is given."""
    location = entry.location
    if entry.table == "Delta":
        from tfmeta.io.sources.tables import delta

        return delta.snapshot_at(location, snapshot)
    if entry.table == "Iceberg":
        require("pyiceberg", "iceberg", f"{location.name} is an Iceberg table, and reading one")
        from tfmeta.io.sources.tables import iceberg

        return iceberg.snapshot_at(location, snapshot, is_folder=entry.is_folder)
    raise ReadError(
        f"{location.name}: is a Hudi table, whose files may hold deleted rows; "
        f"{storage.recipe(storage.TableRoot(location, 'Hudi'))}"
    )
