"""Running the networks, using every core, and reporting progress."""

import os

# Without this, importing ONNX Runtime writes a device id into the user's home and queues telemetry.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
