"""A front end's MFCCs on an emulated Cortex-M4, beside CMSIS-DSP's. Counts are instructions.

    pip download --no-deps --no-binary cmsisdsp cmsisdsp && tar xf cmsisdsp-*.tar.gz
    python tools/cortex_m/time_frontend.py --cmsis cmsisdsp-1.10.3

CMSIS-DSP gets the same FFT size, hop, filter range and numbers of bands and cepstra, and is built
as its README advises. Each one's SNR is against its own definition in floating point.
"""

import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from numpy.typing import NDArray
from targets import CORTEX_M, HERE, Target, run

import fixvox
from fixvox.audio import Samples, read_blocks
from fixvox.base.bundled import MODELS
from fixvox.compiler.frontend.design import FrontendSettings
from fixvox.export.device_image import own_device_image
from fixvox.export.firmware import write_firmware
from fixvox.reference import frontend as reference

SECONDS = 2
FPU = ("-mfpu=fpv4-sp-d16", "-mfloat-abi=hard")
CMSIS_FLAGS = (
    "-O3",
    "-ffast-math",
    "-DARM_MATH_LOOPUNROLL",
    "-ffunction-sections",
    "-fdata-sections",
)
CMSIS_TYPES = {
    "q15": ("q15_t", "q31_t", "arm_copy_q15", "<i2", 2.0**-7),
    "q31": ("q31_t", "q31_t", "arm_q15_to_q31", "<i4", 2.0**-23),
    "f32": ("float32_t", "float32_t", "arm_q15_to_float", "<f4", 1.0),
}
"""Its values, its work space, what fills a frame, and its output's type and step."""
CMSIS_SOURCES = """
    CommonTables/arm_common_tables.c CommonTables/arm_const_structs.c
    TransformFunctions/arm_bitreversal.c TransformFunctions/arm_bitreversal2.c
    TransformFunctions/arm_mfcc_{0}.c TransformFunctions/arm_mfcc_init_{0}.c
    TransformFunctions/arm_cfft_{0}.c TransformFunctions/arm_cfft_init_{0}.c
    TransformFunctions/arm_cfft_radix[48]_{0}.c
    TransformFunctions/arm_rfft_*{0}.c
    BasicMathFunctions/arm_mult_{0}.c BasicMathFunctions/arm_dot_prod_{0}.c
    BasicMathFunctions/arm_abs_{0}.c BasicMathFunctions/arm_scale_*[15].c
    BasicMathFunctions/arm_scale_f32.c BasicMathFunctions/arm_offset_{0}.c
    BasicMathFunctions/arm_offset_q31.c BasicMathFunctions/arm_shift_q*[15].c
    ComplexMathFunctions/arm_cmplx_mag_{0}.c StatisticsFunctions/arm_absmax_{0}.c
    FastMathFunctions/arm_divide_{0}.c FastMathFunctions/arm_sqrt_q31.c
    FastMathFunctions/arm_vlog_q31.c FastMathFunctions/arm_vlog_{0}.c
    MatrixFunctions/arm_mat_vec_mult_{0}.c
    SupportFunctions/arm_copy_q15.c SupportFunctions/arm_q15_to_q31.c
    SupportFunctions/arm_q15_to_float.c
"""


def emulated(target: Target, program: Path, pcm: Samples, dtype: str) -> tuple[float, NDArray]:
    """The instructions in all, and the values."""
    folder = program.parent
    (folder / "recordings").write_bytes(np.uint32(len(pcm)).tobytes() + pcm.tobytes())
    subprocess.run([*target.emulator, program], cwd=folder, check=True, timeout=600)
    output = (folder / "results").read_bytes()
    ticks, per_million = np.frombuffer(output, "<u4", 2).tolist()
    return ticks * 1e6 / per_million, np.frombuffer(output[8:], dtype)


def flash(program: Path) -> int:
    return sum(map(int, run("arm-none-eabi-size", program).splitlines()[1].split()[:2]))


def snr_db(exact: NDArray, values: NDArray) -> float:
    return float(10 * np.log10(exact.var(axis=0).sum() / (values - exact).var(axis=0).sum()))


def time_fixvox(front: fixvox.Frontend, pcm: Samples, target: Target, *flags: str) -> str:
    with tempfile.TemporaryDirectory() as name:
        write_firmware(own_device_image(front, logmel=False), folder := Path(name))
        core = target.compile(folder / "fixvox.c", "-O2", *flags)
        sources = HERE / "time_frontend.c", folder / "fixvox_model.c"
        program = target.link(folder / "program", f"-I{folder}", *sources, core)
        instructions, values = emulated(target, program, pcm, "<i2")
        expected = front.mfcc(pcm, front.sample_rate)
        if not np.array_equal(values, expected.values.ravel()):
            raise RuntimeError("the firmware's values differ from Python's")
        snr = snr_db(reference.cepstra(pcm, front.at_rate(None)), expected.to_float())
        return f"{instructions / len(expected.values):,.0f} | {flash(program):,} | {snr:.0f}"


def cmsis_design(settings: FrontendSettings, kind: str) -> dict[str, NDArray]:
    from cmsisdsp import datatype, mfcc

    dtype, size = getattr(datatype, kind.upper()), settings.fft_size
    lengths, firsts, weights = mfcc.melFilterMatrix(
        dtype, settings.lower_hz, settings.upper_hz, settings.filters, settings.sample_rate, size
    )
    dct = mfcc.dctMatrix(dtype, settings.cepstra, settings.filters)
    window = datatype.convert(np.hamming(size), dtype)
    return {"dct": dct, "weights": weights, "window": window, "firsts": firsts, "lengths": lengths}


def cmsis_in_floats(settings: FrontendSettings, pcm: Samples) -> NDArray:
    """Its filters take magnitudes."""
    tables = cmsis_design(settings, "f32")
    frames = np.lib.stride_tricks.sliding_window_view(pcm / 2**15, settings.fft_size)
    spectra = np.abs(np.fft.rfft(frames[:: settings.frame_shift] * tables["window"]))
    runs = np.split(tables["weights"], np.cumsum(tables["lengths"])[:-1])
    bands = [spectra[:, at : at + len(w)] @ w for at, w in zip(tables["firsts"], runs, strict=True)]
    return (np.reshape(tables["dct"], (settings.cepstra, -1)) @ np.log(np.add(bands, 1e-6))).T


def cmsis_header(settings: FrontendSettings, kind: str) -> str:
    value, work, copy, *_ = CMSIS_TYPES[kind]
    size = settings.fft_size
    lines = [
        '#include "arm_math.h"',
        f"#define CMSIS_WORK {work}\n#define CMSIS_COPY {copy}\n#define CMSIS_MFCC arm_mfcc_{kind}",
        f"#define CMSIS_INSTANCE arm_mfcc_instance_{kind}",
        f"#define CMSIS_INIT(m, size, ...) arm_mfcc_init_{size}_{kind}(m, __VA_ARGS__)",
        f"enum {{ FFT_SIZE = {size}, HOP = {settings.frame_shift} }};",
        f"enum {{ BANDS = {settings.filters}, CEPSTRA = {settings.cepstra} }};",
    ]
    for name, table in cmsis_design(settings, kind).items():
        item = "uint32_t" if name in ("firsts", "lengths") else value
        lines.append(f"static const {item} {name}[] = {{{str(np.ravel(table).tolist())[1:-1]}}};")
    return "\n".join([*lines, ""])


def time_cmsis(
    source: Path, kind: str, settings: FrontendSettings, pcm: Samples, target: Target
) -> str:
    value, *_, dtype, step = CMSIS_TYPES[kind]
    patterns = CMSIS_SOURCES.format(kind).split()
    files = sorted({file for pattern in patterns for file in source.glob(f"Source/{pattern}")})
    with tempfile.TemporaryDirectory() as name:
        (Path(name) / "cmsis_tables.h").write_text(cmsis_header(settings, kind))
        folders = name, HERE, source / "Include", source / "PrivateInclude"
        flags = *CMSIS_FLAGS, f"-DCMSIS_TYPE={value}", *(f"-I{folder}" for folder in folders)
        program = target.link(
            Path(name, "program"), *flags, HERE / "time_frontend.c", *files, "-lm"
        )
        instructions, values = emulated(target, program, pcm, dtype)
        exact = cmsis_in_floats(settings, pcm)
        snr = snr_db(exact, values.reshape(exact.shape) * step)
        return f"{instructions / len(exact):,.0f} | {flash(program):,} | {snr:.0f}"


@click.command(help=__doc__)
@click.option("--cmsis", type=click.Path(exists=True, path_type=Path), help="CMSIS-DSP's source.")
@click.option("--frontend", default="kaldi,bands=40", show_default=True)
@click.option("--audio", type=click.Path(exists=True), default=MODELS / "samples/sentence.wav")
@click.option("--cpu", type=click.Choice(list(CORTEX_M)), default="m4")
def main(cmsis: Path | None, frontend: str, audio: Path, cpu: str) -> None:
    front, target = fixvox.Frontend(frontend).causal(), CORTEX_M[cpu]
    settings = front.at_rate(None)
    pcm = read_blocks(audio, settings.sample_rate).samples()[: SECONDS * settings.sample_rate]
    print("| | instructions a frame | flash | SNR, dB |\n|---|---|---|---|")
    print(f"| fixvox | {time_fixvox(front, pcm, target)} |")
    print(f"| fixvox, `-DFV_FAST` | {time_fixvox(front, pcm, target, '-DFV_FAST')} |")
    print(f"| fixvox, `fft=16` | {time_fixvox(front.replace(fft=16), pcm, target)} |")
    for kind in CMSIS_TYPES if cmsis else ():
        with_fpu = replace(target, flags=target.flags + FPU * (kind == "f32" and cpu == "m4"))
        print(f"| `arm_mfcc_{kind}` | {time_cmsis(cmsis, kind, settings, pcm, with_fpu)} |")


if __name__ == "__main__":
    main()
