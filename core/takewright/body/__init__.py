"""The human body: skeleton, kinematics, surface and marker layouts."""
