"""Time refsvm against LIBSVM, scikit-learn and oneDAL. Run `python -m benchmarks --help`."""
