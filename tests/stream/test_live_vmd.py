"""VMD itself, in text mode, watches a run over IMD version 2: TUG_VMD, or `vmd` on the path."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from live import FOREVER, streaming, until

VMD = shutil.which(os.environ.get("TUG_VMD", "vmd"))
if not VMD:
    pytest.skip("VMD is not installed", allow_module_level=True)

# VMD keeps each frame that it gets. The last must be one of the DCD's.
SCRIPT = """
set live [mol new a.psf]
mol addfile a.pdb waitfor all
imd connect 127.0.0.1 PORT
imd keep 1
while {[molinfo $live get numframes] < 6} {display update ui; after 10}
set seen [[atomselect $live all frame last] get {x y z}]
imd kill
while {![file exists saved]} {after 10}
set saved [mol new a.psf]
mol addfile a.dcd waitfor all
set matches 0
for {set f 0} {$f < [molinfo $saved get numframes]} {incr f} {
  if {[[atomselect $saved all frame $f] get {x y z}] eq $seen && $f > 0} {incr matches}
}
set bonds [llength [join [[atomselect $saved all] getbonds]]]
puts "answer $matches [[atomselect $saved {name CA}] num] [expr $bonds / 2]"
quit
"""


def test_vmd_gets_frames_and_ends_the_run() -> None:
    stream = "every: 5, select: protein, dcd: a.dcd, imd: {port: 0, version: 2, kill: true}"
    with streaming(f"{FOREVER} --checkpoint saved", stream) as run:
        until(Path("a.pdb").exists)
        Path("watch.tcl").write_text(SCRIPT.replace("PORT", str(run.port())))
        command = [str(VMD), "-dispdev", "text", "-e", "watch.tcl"]
        # VMD quits as soon as its input ends.
        never_ends, kept_open = os.pipe()
        with open(never_ends) as stdin, open(kept_open, "w"):
            done = subprocess.run(command, stdin=stdin, capture_output=True, text=True, timeout=120)
        assert "answer 1 6 56" in done.stdout, done.stdout
        assert "ends the run" in run.end()
