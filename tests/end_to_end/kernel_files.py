"""Small C++ kernels, and their files."""

from textwrap import dedent


def array(name, role, kind="float32", shape='["n"]', more=""):
    keys = f'name = "{name}"\ntype = "{kind}"\nshape = {shape}\nrole = "{role}"'
    return f"[[arguments]]\n{keys}\n{more}\n"


DOUBLE = "void {}(const float* x, float* y) {{ for (int i = 0; i < n; ++i) y[i] = 2 * x[i]; }}"
X_AND_Y = array("x", "input") + array("y", "output")


def write_kernel(folder, source, knobs="UNUSED = [1]", reference=None, arguments=X_AND_Y):
    (folder / "mine.cpp").write_text(dedent(source))
    (folder / "reference.cpp").write_text(dedent(reference or DOUBLE.format("reference")))
    (folder / "kernel.toml").write_text(
        'name = "mine"\nsource = "mine.cpp"\nreference = "reference.cpp"\n'
        f"[sizes]\nn = 1000\n[knobs]\n{knobs}\n{arguments}"
    )


def write_dense(folder, mark):
    """It creates the file `mark` wherever it is loaded."""
    (folder / "dense.cpp").write_text(
        dedent(f"""
        #include <cstdio>
        static const int marked = std::fclose(std::fopen("{mark}", "w"));
        void my_dense(const float* input, const float* weights, float* output) {{
          for (int i = 0; i < M * N; ++i) {{
            float sum = 0;
            for (int k = 0; k < K; ++k) sum += input[i / N * K + k] * weights[i % N * K + k];
            output[i] = sum;
          }}
        }}""")
    )
    (folder / "dense.toml").write_text(
        'name = "my_dense"\nsource = "dense.cpp"\nimplements = "dense"\n'
        'applies = ["FP32 and BATCH == 1 and EPILOGUE_STEPS == 0"]\n'
    )
