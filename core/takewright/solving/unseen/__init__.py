"""What the solve does where markers do not show the pose: bare limbs, toes, and frames with too little in view."""
