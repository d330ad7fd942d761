"""The rules that turn a driver's strings into a vendor, an architecture and a model.

Patterns are matched as whole words against the output of `plain`. In each table the first match wins,
and the matched text is the model.
"""

import re

UNKNOWN = "unknown"

# Pairs of a result and its pattern. An architecture may refer to the pattern's groups.
Rules = tuple[tuple[str, str], ...]

_ARM: Rules = (
    ("midgard", r"t[678]\d\d"),
    ("bifrost", r"g(31|51|52|71|72|76)(ae)?"),
    ("valhall", r"g(57|68|77|78|\d1\d)(ae)?"),
    ("fifthgen", r"g\d2\d(ae)?|g1( (ultra|premium|pro))?"),
    # Early drivers report the core's code name: LODX is the G610.
    ("bifrost", r"t(mi|he|si|no|go|dv)x"),
    ("valhall", r"[tl](tr|na|be|ba|od|gr|va|tu)x"),
    ("fifthgen", r"[tl](ti|kr)x"),
)

_QUALCOMM: Rules = (
    (r"adreno\2xx", r"(adreno ?|fd)([2-9])\d\d[a-z]?"),
    ("adreno7xx", r"adreno x1( \d+)?"),
    ("adreno8xx", r"adreno x2( \d+)?"),
    ("adreno", r"adreno"),
)

_APPLE: Rules = ((r"apple-\1", r"([ma]\d\d?)( (pro|max|ultra))?"),)

_IMAGINATION: Rules = (
    (r"powervr-\1", r"([a-e])x[a-z]p?( \d+){1,2}"),
    (r"powervr-\1", r"([a-e]) series"),
    ("powervr-rogue", r"g[emx]?[6-9]\d{3}|gt7\d{3}"),
    ("powervr-rogue", r"rogue"),
    ("powervr-sgx", r"sgx ?\d*(mp\d*)?"),
    ("powervr", r"powervr"),
)

_INTEL: Rules = (
    # Panther Lake's B3x0 is a generation ahead of the other B models.
    ("xe3", r"b3\d0"),
    ("xe2", r"b\d\d0?|1\d0v"),
    ("xe-hpg", r"a\d\d0?[a-z]?|flex \d+v?"),
    ("xe-lpg", r"1\d0t"),
    ("xe-hpc", r"max 1\d{3}[a-z]*"),
    ("xe-lp", r"uhd p?7\d\d|iris xe( max)?"),
    ("gen9", r"(u?hd|iris( plus| pro)?) p?[56]\d\d"),
    ("gen8", r"(hd|iris( pro)?) p?(5[3-7]00|6\d00|40\d)"),
    ("gen7", r"(hd|iris( pro)?) p?(2500|4\d00|5[0-2]00)"),
    # Without a marketing number there may be a PCI id, whose high byte names the chip, or Mesa's code.
    ("xe3", r"0x(b0|fd|d7)\w\w|ptl|wcl"),
    ("xe2", r"0x(e2|64)\w\w|bmg|lnl"),
    ("xe-lpg", r"0x(7d|b6)\w\w|mtl|arl"),
    ("xe-hpg", r"0x(56|4f)\w\w|dg2"),
    ("xe-hpc", r"0x0b[d6]\w|pvc"),
    ("xe-lp", r"0x(9a|49|4c|46|a7)\w\w|tgl|dg1|rkl|adl|rpl|gen12(lp)?"),
    ("gen11", r"0x(8a|4e|45)\w\w|icl|jsl|ehl|gen11|iris plus"),
    ("gen9", r"0x(19|59|3e|9b|87|5a|31)\w\w|skl|kbl|cfl|whl|cml|aml|apl|glk|gen9"),
    ("gen8", r"0x(16|22)\w\w|bdw|gen8"),
    # A bare "Arc Graphics" is used by several generations.
    ("xe", r"arc|xe"),
)

_AMD: Rules = (
    ("gcn1", r"gfx60\d|tahiti|pitcairn|(cape ?)?verde|oland|hainan"),
    ("gcn2", r"gfx70\d|bonaire|hawaii|kaveri|kabini|mullins|spectre|spooky|kalindi"),
    ("gcn3", r"gfx8(0[125]|10)|tonga|fiji|iceland|carrizo|bristol ridge|stoney"),
    ("gcn4", r"gfx80[34]|ellesmere|baffin|lexa|polaris ?\d*|vega ?m"),
    ("cdna1", r"gfx908|arcturus|mi100"),
    ("cdna2", r"gfx90a|aldebaran|mi2\d0x?"),
    ("cdna3", r"gfx94\d|mi3[0-2]\d[ax]?"),
    ("cdna4", r"gfx95\d|mi35\dx?"),
    ("gcn5", r"gfx90[0-9c]|vega ?(\d+|ii)?|raven2?|picasso|renoir|radeon vii|mi(25|50|60)"),
    ("rdna1", r"gfx101\d|navi ?1\d"),
    ("rdna2", r"gfx103\d|navi ?2\d|sienna cichlid|navy flounder|dimgrey cavefish|beige goby"),
    ("rdna2", r"vangogh|rembrandt|yellow carp|raphael|mendocino"),
    ("rdna3", r"gfx11[05]\d|navi ?3\d|phoenix2?|strix( halo)?"),
    ("rdna4", r"gfx120\d|navi ?4\d"),
    # macOS gives only the marketing name.
    ("gcn4", r"(rx|pro) [45][5-9][05]x?|wx ?[2-7][12]00"),
    ("rdna1", r"(rx|pro) w?5[3-7]\d0[mx]?"),
    ("rdna2", r"(rx|pro) w?6[3-9]\d0[msx]?|6[1-8]0m"),
    ("rdna3", r"(rx|pro) w?7[4-9]\d0[ms]?|[78][4-9]0m|80[4-6]0s"),
    ("rdna4", r"rx 90\d0|pro r9\d00"),
)

_NVIDIA: Rules = (
    # Workstation cards reuse their numbers, and add a word to tell them apart.
    ("blackwell", r"rtx pro \d+d?|rtx 50[5-9]0d?( ti)?|g?b[1-3]00|gb10|thor"),
    ("ada", r"rtx \d+ (sff )?ada|rtx 40[5-9]0d?( ti)?|l(2|4|20|40)[sg]?"),
    ("hopper", r"g?h(20|[128]00)"),
    ("ampere", r"rtx (30[5-9]0( ti)?|2050)|(rtx )?a\d{1,4}[gmx]?|mx570|orin"),
    ("turing", r"quadro rtx \d+|titan rtx|(rtx 20[6-8]0|gtx 16\d0)( ti)?|t\d{1,4}g?|mx[45]50"),
    ("volta", r"g?v100s?|titan v|xavier"),
    ("pascal", r"gtx? 10\d0( ti)?|titan (xp|x pascal)|g?p\d{1,4}|mx(150|[23]\d0)|tegra x2"),
    ("maxwell", r"gtx (9\d\dm?|745|750)( ti)?|[89][34]0mx?|titan x|m\d{1,4}m?|mx1[13]0|tegra x1"),
    ("maxwell", r"k(620|1200|2200)"),
    ("kepler", r"gtx [67]\d\dm?( ti)?|gt (7[1-5]0|6[45]0)m?|gtx titan|k\d{1,4}[cmx]{0,2}"),
    ("fermi", r"gt[sx]? [45]\d\dm?( ti)?"),
)

_GPUS: dict[str, Rules] = {
    "arm": _ARM,
    "qualcomm": _QUALCOMM,
    "apple": _APPLE,
    "imagination": _IMAGINATION,
    "intel": _INTEL,
    "amd": _AMD,
    "nvidia": _NVIDIA,
}

_VENDORS: Rules = (
    ("mesa", r"llvmpipe|softpipe"),
    ("nvidia", r"nvidia|geforce|quadro|tesla|titan|tegra|[rg]tx"),
    ("amd", r"amd|authenticamd|advanced micro devices|radeon(si)?|firepro|ryzen|epyc|gfx\d\w+"),
    ("intel", r"intel|genuineintel|xeon|iris"),
    ("qualcomm", r"qualcomm|adreno\d*|snapdragon|freedreno|fd\d{3}"),
    ("apple", r"apple"),
    ("imagination", r"imagination|powervr"),
    ("arm", r"arm|mali|immortalis|cortex|neoverse"),
    ("vivante", r"vivante|verisilicon"),
    ("broadcom", r"broadcom|videocore|v3d"),
    ("samsung", r"samsung|xclipse"),
    # AMD's older drivers give nothing but the chip's code name.
    ("amd", r"tahiti|pitcairn|capeverde|oland|hainan|bonaire|hawaii|spectre|spooky|kalindi|mullins"),
    ("amd", r"tonga|fiji|iceland|carrizo|bristol ridge|stoney|ellesmere|baffin|lexa"),
)

_CPU_WORDS = (
    r"cpu|pthread|processor|llvmpipe|softpipe|swiftshader|cortex|neoverse"
    r"|xeon|pentium|celeron|atom|core (i\d|ultra)|ryzen|epyc|athlon|opteron"
)

# The lowest compute capability of each architecture, newest first.
_CAPABILITIES = (
    ((13, 0), UNKNOWN),
    ((10, 0), "blackwell"),
    ((9, 0), "hopper"),
    ((8, 9), "ada"),
    ((8, 0), "ampere"),
    ((7, 5), "turing"),
    ((7, 0), "volta"),
    ((6, 0), "pascal"),
    ((5, 0), "maxwell"),
    ((3, 0), "kepler"),
    ((2, 0), "fermi"),
)

_BRANDS = {"arm": "mali", "qualcomm": "adreno", "imagination": "powervr"}


def plain(text: str) -> str:
    """Lower-case words with single spaces, less trademark signs and filler."""
    words = re.findall(r"[a-z0-9]+", re.sub(r"\((r|tm)\)", " ", text.lower()))
    return " ".join(word for word in words if word != "graphics")


def identify(
    name: str, vendor: str, version: str, is_cpu: bool | None, capability: tuple[int, int] | None
) -> tuple[str, str, str]:
    """A device's vendor, architecture and model."""
    words = plain(name)
    if _find("oclgrind", words):  # a simulator that claims every device type
        return UNKNOWN, UNKNOWN, "oclgrind"
    # The vendor string comes last: it often names who wrote the driver, not who made the chip.
    maker = _vendor(words) or _vendor(plain(vendor)) or UNKNOWN
    if is_cpu or (is_cpu is None and capability is None and _sounds_like_cpu(words)):
        return maker, "cpu", _cpu_model(name)
    if capability is not None:
        arch = next((arch for lowest, arch in _CAPABILITIES if capability >= lowest), UNKNOWN)
        return "nvidia", arch, _gpu("nvidia", words)[1]
    if adreno := _find(r"adreno ?(\d{3}[a-z]?|x\d( \d+)?)", plain(version)):
        maker, words = "qualcomm", adreno[0]
    return maker, *_gpu(maker, words)


def family(vendor: str, arch: str) -> str:
    """The name that covers several of a vendor's GPU architectures; empty if there is none."""
    if arch == "cpu":
        return ""
    prefix = re.match(r"gcn|cdna|rdna|xe|gen", arch)
    return _BRANDS.get(vendor) or (prefix[0] if prefix else "")


def _find(pattern: str, words: str) -> re.Match[str] | None:
    return re.search(rf"\b(?:{pattern})\b", words)


def _vendor(words: str) -> str:
    return next((vendor for vendor, pattern in _VENDORS if _find(pattern, words)), "")


def _sounds_like_cpu(words: str) -> bool:
    # Mesa names some integrated GPUs after the processor that they sit in.
    return bool(_find(_CPU_WORDS, words)) and not _find(r"radeonsi|radv|gfx\d\w+", words)


def _cpu_model(name: str) -> str:
    # Drop PoCL's "driver-llvmcpu-" prefix, the clock, and the LLVM version that llvmpipe appends.
    name = re.sub(r"^(pthread|basic|cpu(-minimal)?)-([a-z0-9-]+-(?=\S+ ))?", "", name)
    words = plain(re.split(r"@|\(LLVM| with | w/ ", name)[0])
    words = re.sub(r"^(.+) \1$", r"\1", words)  # on Arm, PoCL has only LLVM's name and gives it twice
    return _model(re.sub(r"\b(\d+ core|\d+th gen|cpu|processor)\b", "", words))


def _gpu(vendor: str, words: str) -> tuple[str, str]:
    for arch, pattern in _GPUS.get(vendor, ()):
        if match := _find(pattern, words):
            return match.expand(arch), _model(match[0])
    return UNKNOWN, _model(words)


def _model(words: str) -> str:
    words = re.sub(r"^fd(?=\d)|\badreno(?=\d)", "adreno ", words)
    brands = {*_GPUS, *_BRANDS.values(), "geforce"}
    return "-".join(word for word in words.split() if word not in brands)
