<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>org.stridescope.stridescope</id>
  <name>stridescope</name>
  <summary>Find the layout that breaks your tensor code</summary>
  <metadata_license>MIT</metadata_license>
  <project_license>GPL-3.0-or-later AND MIT</project_license>
  <description>
    <p>
      Write or paste PyTorch code, and see each tensor over its storage, its values and gradients, and every step of
      forward and backward. When something is wrong, one sentence says what and where.
    </p>
    <p>It sweeps layouts to find a fault, checks CUDA kernels with no GPU, writes reproducers, and teaches strides.</p>
  </description>
  <launchable type="desktop-id">stridescope.desktop</launchable>
  <provides>
    <binary>stridescope</binary>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
