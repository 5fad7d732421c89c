"""A healthy user of OpenCV's UMat, which runs its filters through OpenCL."""
import zlib

import cv2
import numpy

chance = numpy.random.default_rng(1)
digest = 0
for frame in range(100):
    image = cv2.UMat(chance.integers(0, 256, (480, 640, 3), numpy.uint8))
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    edges = cv2.absdiff(grey, cv2.GaussianBlur(grey, (5, 5), 1.5))
    digest = zlib.crc32(cv2.threshold(edges, 20, 255, cv2.THRESH_BINARY)[1].get(), digest)
print(f"opencl={int(cv2.ocl.useOpenCL())}\ndigest={digest}")
