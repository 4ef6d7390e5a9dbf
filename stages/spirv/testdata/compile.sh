#!/bin/sh
# Makes the .spv files of this folder, with glslang.
set -e
cd "$(dirname "$0")"
glslang --quiet --target-env vulkan1.0 resources.frag -o resources.spv
glslang --quiet --target-env vulkan1.3 -g resources.frag -o resources16.spv
glslang --quiet --target-env vulkan1.0 patch.tesc -o patch.spv
glslang --quiet --target-env vulkan1.1 sized.comp -o sized.spv
glslang --quiet --target-env vulkan1.3 sized.comp -o sized16.spv
glslang --quiet --target-env vulkan1.1 lengths.comp -o lengths.spv
