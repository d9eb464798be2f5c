# Only other kernels call this module, through src/_core/schedule.pxd.
