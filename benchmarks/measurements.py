"""What a child process does: warm one library up, then time it on one workload."""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np

import refsvm
from benchmarks.libraries import PEER_CACHE_MB, estimator, libsvm_flags, open_library
from benchmarks.processes import Recorder, memory_mb
from benchmarks.workloads import WORKLOADS

WARM_UP_ROWS = 300


def measure_fit(job, workload, split, recorder):
    keywords = workload.keywords
    library = open_library(job.library, keywords, job.threads)
    is_precomputed = keywords.get("kernel") == "precomputed"
    small = library.convert(split.sample(WARM_UP_ROWS, WARM_UP_ROWS, is_precomputed))
    library.fit(small)
    library.predict(small)
    converted = library.convert(split)
    before = memory_mb("VmRSS")
    recorder.time("fit", lambda: library.fit(converted))
    note_memory(recorder, before)
    recorder.note(machines=library.machines(split.y))
    predicted = np.asarray(recorder.time("predict", lambda: library.predict(converted)))
    note_memory(recorder, before)
    recorder.note(predicted=predicted, score=score(predicted, split.y_test, keywords))


def note_memory(recorder, before):
    peak = memory_mb("VmHWM")
    recorder.note(peak_mb=peak, added_mb=peak - before)


def score(predicted, y, keywords):
    """Accuracy; for regression R^2; for one-class the share of rows inside."""
    svm_type = keywords.get("svm_type", "c_svc")
    if svm_type.endswith("svr"):
        return float(1 - np.mean((predicted - y) ** 2) / y.var())
    return float(np.mean(predicted == (1 if svm_type == "one_class" else y)))


def measure_search(job, workload, split, recorder):
    from benchmarks import searches  # it loads scikit-learn, which a fit's memory must not include

    searches.measure_search(job, workload, split, recorder)


def measure_one_row(job, workload, split, recorder):
    model = estimator(job.library, workload.keywords).fit(split.X, split.y)
    sample = split.first(None, WARM_UP_ROWS)
    recorder.note(score=score(model.predict(sample.X_test), sample.y_test, workload.keywords))
    if job.library == "refsvm":
        recorder.note(converged=model.model_.converged)
    row = split.X_test[:1]
    recorder.time("predict", lambda: model.predict(row))


def measure_command(job, workload, paths, recorder):
    def run(*words):
        return subprocess.run(words, check=True, capture_output=True, text=True)

    if job.library == "import numpy":
        for phase in ("fit", "predict"):
            recorder.time(phase, lambda: run(sys.executable, "-c", "import numpy"))
        return
    train, test = paths
    model, output = job.folder / "model", job.folder / "predictions"
    if job.library == "refsvm":
        program = Path(sys.executable).with_name("refsvm")
        trainer, predictor = (program, "train"), (program, "predict")
        run(*trainer, "--help")  # compiles the byte code, as installing would
    else:
        trainer, predictor = ("svm-train", "-m", str(PEER_CACHE_MB)), ("svm-predict",)
    flags = libsvm_flags(workload.keywords)
    finished = recorder.time("fit", lambda: run(*trainer, *flags, train, model))
    if job.library == "refsvm":
        recorder.note(converged="not converged" not in finished.stderr)
    recorder.time("predict", lambda: run(*predictor, test, model, output))
    labels = [float(line.split()[0]) for line in test.read_text().splitlines()]
    recorder.note(score=score(np.loadtxt(output), np.array(labels), workload.keywords))


def measure_reader(job, workload, paths, recorder):
    if job.library == "refsvm":
        read = refsvm.read_data
    else:
        from sklearn.datasets import load_svmlight_file as read
    read(paths[0])
    recorder.time("read", lambda: read(paths[0]))


MEASURES = {
    "selection": measure_search,
    "one-row": measure_one_row,
    "command": measure_command,
    "reader": measure_reader,
}


def main(folder):
    job = pickle.loads((folder / "job").read_bytes())
    with (folder / "input").open("rb") as file:
        given = pickle.load(file)
    workload = WORKLOADS[job.workload]
    MEASURES.get(workload.group, measure_fit)(job, workload, given, Recorder(job))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
