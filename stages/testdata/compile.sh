#!/bin/sh
# Compiles the test shaders: NAME.spv is SPIR-V 1.0 as glslang emits it, and NAME.opt.spv is 1.6 after spirv-opt.
set -e
cd "$(dirname "$0")"
for source in *.vert *.tesc *.tese *.geom *.frag *.comp; do
	glslangValidator --quiet -V "$source" -o "$source.spv"
	glslangValidator --quiet --target-env vulkan1.3 "$source" -o "$source.opt.spv"
	spirv-opt -O --scalar-block-layout "$source.opt.spv" -o "$source.opt.spv"
done
