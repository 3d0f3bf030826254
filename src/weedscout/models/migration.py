"""Reading the metadata of older model files as today's."""

from typing import Any

# What release 0.1.0 had in its code. These must not follow today's defaults.
_FORMAT_1_NETWORK = {
    "backbone": "mobilenetv4_conv_small",
    "first_width": 24,
    "first_stride": 2,
    "decoder_widths": (96, 64, 32),
    "decoder_blocks": 0,
    "stems": False,
}
_FORMAT_1_STEPS = {
    "close_ups": {"broad_leaf_px": 112},
    "second_look": {"clear_from_px": 160},
    "merging": {"crop_evidence": 0.8, "type_evidence": 2.6, "least_px": 40},
    "specks": {"least_px": 20, "least_sureness": 0.6},
    "rows": {"scatter": 0.16, "strays": 0.2, "most_support": 2.0, "least_vote": 0},
}


def from_format_1(stored: dict[str, Any]) -> dict[str, Any]:
    """Format 1 named neither the network nor the steps, of which two could be switched on."""
    # It does not say who trained it, and nothing overruled a model then.
    migrated = {"ground_mm_per_px": 1.5, **stored, "fine_tuned": True, "format_version": 2}
    if stored["method"] != "pixel":
        return migrated
    old = stored.get("settings", {})
    switches = {"close_ups": "second_look", "second_look": "second_look", "rows": "rows"}
    steps = _FORMAT_1_STEPS | {name: None for name, on in switches.items() if not old.get(on)}
    calibration = {name: old[name] for name in ("crop_slope", "crop_offset") if name in old}
    settings = steps | {"calibration": calibration, "lessons": old.get("lessons", [])}
    return migrated | {"architecture": _FORMAT_1_NETWORK, "settings": settings}
