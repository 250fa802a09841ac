"""The tracker's name for `recover_all`."""

from wsp_data.bags.recovery import recover_all

recover_crashed = recover_all
