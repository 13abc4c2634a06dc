"""3D: the deformable model of Zhan and Shen."""
