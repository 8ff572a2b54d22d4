"""Build for pip and for colcon, which reads the metadata from here."""

import sysconfig
from glob import glob

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup

PACKAGE = "c4_bringup"
ROS_WHEELS = [
    "ros-rclpy==9.1.2",
    "ros-rmw-fastrtps-cpp==9.3.3",
    *(
        f"ros-{name}==5.5.1"
        for name in (
            "diagnostic-msgs",
            "geometry-msgs",
            "nav-msgs",
            "sensor-msgs",
            "std-msgs",
            "std-srvs",
            "stereo-msgs",
            "visualization-msgs",
        )
    ),
]


def loops(path: str, *flags: str) -> Extension:
    return Extension(
        path.replace("/", "."),
        [f"{path}.pyx"],
        include_dirs=["c4_detector", "c4_stereo"],
        depends=glob("c4_*/**/*.h", recursive=True),
        # Python's own -fwrapv keeps the compiler from vectorising some of the loops.
        extra_compile_args=["-O3", "-fno-wrapv", "-funroll-loops", "-g0", *flags],
    )


extensions = [loops(path.removesuffix(".pyx")) for path in sorted(glob("c4_*/_loops.pyx"))]
if sysconfig.get_platform().endswith("x86_64"):
    extensions.append(loops("c4_detector/_loops_avx2", "-mavx2", "-mfma"))

setup(
    name=PACKAGE,
    version="0.1.0",
    description="Find a person and follow them, on a robot with a weak CPU and no GPU",
    python_requires=">=3.10",
    packages=[*find_packages(include=["c4_*"]), "c4_models", "c4_config"],
    package_dir={"c4_models": "models", "c4_config": "config"},
    package_data={
        "c4_models": ["*.npz", "*.md"],
        "c4_config": ["*.yaml", "*.xml", "*.rviz", "scenarios/*.yaml"],
    },
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{PACKAGE}"]),
        (f"share/{PACKAGE}", ["package.xml"]),
        (f"share/{PACKAGE}/launch", glob("launch/*.launch.py")),
        (f"share/{PACKAGE}/config", glob("config/[!_]*.*")),
        (f"lib/{PACKAGE}", glob("scripts/c4_*")),
    ],
    ext_modules=cythonize(
        extensions,
        quiet=True,
        build_dir="build/cython",
        compiler_directives={
            "language_level": 3,
            "boundscheck": False,
            "wraparound": False,
            "cdivision": True,
            "initializedcheck": False,
        },
    ),
    entry_points={"console_scripts": ["c4 = c4_tools.cli:main"]},
    install_requires=[
        "numpy>=1.21",
        "opencv-python-headless>=4.5.4,<5",  # as in every ROS; cv_bridge fails under 5
        "pyyaml",
        "rosbags>=0.11.9",  # with lz4 and backports.zstd, which we use too
        "tqdm",
    ],
    extras_require={
        "ros": ROS_WHEELS,
        "eval": ["matplotlib"],
        "train": ["scikit-learn", "torch"],
        "onnx": ["onnxruntime"],
        "open3d": ["open3d"],
        "test": [
            "cv_bridge",
            "filterpy",
            "hypothesis",
            "mcap-ros2-support",
            "onnx",
            "pytest",
            "scikit-learn",
            "scipy",
        ],
        "benchmarks": ["Cython", "matplotlib", "motmetrics", "onnxruntime", "setuptools"],
        "lint": ["import-linter", "mypy", "ruff", "types-PyYAML", "types-tqdm"],
    },
    options={"build_ext": {"parallel": True}},
    zip_safe=False,
)
