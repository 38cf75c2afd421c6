<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-numpy-array">
    <comment>NumPy array</comment>
    <glob pattern="*.npy"/>
  </mime-type>
  <mime-type type="application/x-numpy-archive">
    <comment>NumPy archive</comment>
    <sub-class-of type="application/zip"/>
    <glob pattern="*.npz"/>
  </mime-type>
  <mime-type type="application/x-pytorch">
    <comment>PyTorch tensors</comment>
    <glob pattern="*.pt"/>
  </mime-type>
  <mime-type type="application/x-safetensors">
    <comment>safetensors file</comment>
    <glob pattern="*.safetensors"/>
  </mime-type>
  <mime-type type="application/x-stridescope-run">
    <comment>stridescope saved run</comment>
    <glob pattern="*.stridescope"/>
  </mime-type>
</mime-info>
