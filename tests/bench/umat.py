"""A workload of OpenCV filters on OpenCL. runner.py describes what a workload prints."""

import importlib
import os
import sys

from stopwatch import report


def main() -> int:
    os.environ.setdefault("OPENCV_OPENCL_DEVICE", ":ALL:0")
    try:
        cv2, numpy = (importlib.import_module(name) for name in ("cv2", "numpy"))
    except ImportError as error:
        print(f"{sys.executable} has no {error.name}", file=sys.stderr)
        return os.EX_UNAVAILABLE
    image = cv2.UMat(numpy.random.default_rng(1).integers(0, 256, (512, 512), numpy.uint8))
    if not cv2.ocl.useOpenCL():
        print("OpenCV does not use this OpenCL device", file=sys.stderr)
        return os.EX_UNAVAILABLE

    def frames(count: int) -> None:
        for _ in range(count):
            summed = cv2.add(cv2.GaussianBlur(image, (5, 5), 1.5), image)
            cv2.threshold(summed, 200, 255, cv2.THRESH_BINARY)[1].get()

    report(frames, int(sys.argv[1]))
    return 0


if __name__ == "__main__":
    sys.exit(main())
