"""The files of an egocentric take: poses, camera tracks and lens calibrations."""
