"""Tables as GeoJSON points (RFC 7946), and back."""

import json
from typing import Any

import numpy as np
import pandas as pd

from asknext.data.naming import plain
from asknext.data.places import LATITUDES, LONGITUDES, Places
from asknext.support.errors import InputError, listing, warn


def feature_collection(table: pd.DataFrame, places: Places) -> str:
    """`places` has a point for each row. A row with none has no geometry."""
    points = places.points[:, :3].copy()
    if places.geographic:
        points[:, 0] -= 360 * (points[:, 0] > 180)
    else:
        warn(
            f"a map will read {listing(places.axes[:2])} as degrees, as GeoJSON requires, unless told their projection"
        )
    properties = table.astype(object).where(table.notna() & ~table.isin([np.inf, -np.inf]), None).to_dict("records")
    features = (
        {"type": "Feature", "geometry": {"type": "Point", "coordinates": point} if located else None, "properties": own}
        for point, located, own in zip(points.tolist(), places.located, properties, strict=True)
    )
    lines = ",\n".join(json.dumps(feature, ensure_ascii=False, default=str) for feature in features)
    return f'{{"type": "FeatureCollection", "features": [\n{lines}\n]}}\n'


def records(collection: Any) -> list[dict[str, Any]]:
    """Each point's properties, with lon and lat unless they give coordinates themselves."""
    rows = []
    for feature in collection["features"]:
        own, geometry = feature.get("properties") or {}, feature.get("geometry")
        if geometry and geometry["type"] != "Point":
            raise InputError(f"only points are read from GeoJSON, and this has a {geometry['type']}")
        placed = not geometry or {*map(plain, own)} & {"x", *LONGITUDES, *LATITUDES}
        rows.append(own if placed else own | dict(zip(("lon", "lat"), geometry["coordinates"], strict=False)))
    return rows
