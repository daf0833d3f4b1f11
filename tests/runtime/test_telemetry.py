import os
import subprocess
import sys


def test_running_a_network_leaves_nothing_in_the_users_home(tmp_path):
    # ONNX Runtime is also quiet where it finds the variables of a CI service, so none is passed on.
    environment = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    environment |= dict.fromkeys(("HOME", "USERPROFILE", "LOCALAPPDATA"), str(tmp_path))
    code = "from takewright.runtime.networks import Network; Network('sinkhorn')(scores=[[[0, 1], [1, 0]]])"
    subprocess.run(
        [sys.executable, "-c", "import takewright; takewright.use_device('cpu');" + code], env=environment, check=True
    )
    assert list(tmp_path.rglob("*")) == []
