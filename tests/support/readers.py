"""What the real readers of our exports make of them."""

import re
import subprocess
from xml.etree import ElementTree

# Brendan Gregg's script, as Debian's libdevel-nytprof-perl has it.
FLAMEGRAPH = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"


def _output(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stderr == ""
    return done.stdout


def pprof_costs(file, *options):
    """Each function's cost, alone and with its callees."""
    everything = "-nodefraction=0", "-nodecount=100000"
    text = _output("go", "tool", "pprof", "-top", *everything, *options, file)
    rows = re.findall(r"^ *(-?\d+) +\S+% +\S+% +(-?\d+) +\S+% +(.*)", text, re.MULTILINE)
    return {name: (int(own), int(whole)) for own, whole, name in rows}


def flame_titles(file):
    """What each frame's tooltip says after its name."""
    svg = ElementTree.fromstring(_output("perl", FLAMEGRAPH, "--minwidth=0", file))
    titles = (each.text for each in svg.iterfind(".//{*}title"))
    return dict(re.fullmatch(r"(.*) \((.*)\)", each).groups() for each in titles)


def callgrind_costs(file, *options):
    """Each function's cost in the first event shown."""
    text = _output("callgrind_annotate", "--threshold=100", "--auto=no", *options, file)
    rows = re.findall(r"^ *([\d,]+) \(.*?%\) .*?:(.*?)(?: \[[^[]*\])?$", text, re.MULTILINE)
    return {name: int(cost.replace(",", "")) for cost, name in rows}
