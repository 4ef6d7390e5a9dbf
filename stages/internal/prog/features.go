package prog

import (
	"slices"

	"github.com/kiln/kiln/stages/internal/spv"
)

// Capabilities lists those that a module may declare.
var Capabilities = []spv.Capability{
	spv.CapabilityMatrix, spv.CapabilityShader, spv.CapabilityGeometry, spv.CapabilityTessellation,
	spv.CapabilityTessellationPointSize, spv.CapabilityGeometryPointSize,
	spv.CapabilityClipDistance, spv.CapabilityCullDistance,
	spv.CapabilityMultiViewport, spv.CapabilityShaderLayer, spv.CapabilityShaderViewportIndex,
	spv.CapabilityShaderViewportIndexLayerEXT, spv.CapabilityDrawParameters, spv.CapabilityDeviceGroup,
	spv.CapabilitySampleRateShading, spv.CapabilityDerivativeControl, spv.CapabilityInterpolationFunction,
	spv.CapabilityDemoteToHelperInvocation,

	spv.CapabilitySampled1D, spv.CapabilityImage1D, spv.CapabilitySampledCubeArray, spv.CapabilityImageCubeArray,
	spv.CapabilityImageQuery, spv.CapabilityImageGatherExtended, spv.CapabilityMinLod,
	spv.CapabilityStorageImageMultisample, spv.CapabilityImageMSArray, spv.CapabilityStorageImageExtendedFormats,
	spv.CapabilityStorageImageReadWithoutFormat, spv.CapabilityStorageImageWriteWithoutFormat,

	spv.CapabilityUniformBufferArrayDynamicIndexing, spv.CapabilityUniformBufferArrayNonUniformIndexing,
	spv.CapabilityStorageBufferArrayDynamicIndexing, spv.CapabilityStorageBufferArrayNonUniformIndexing,
	spv.CapabilitySampledImageArrayDynamicIndexing, spv.CapabilitySampledImageArrayNonUniformIndexing,
	spv.CapabilityStorageImageArrayDynamicIndexing, spv.CapabilityStorageImageArrayNonUniformIndexing,
	spv.CapabilityShaderNonUniform, spv.CapabilityUniformDecoration,

	spv.CapabilityVulkanMemoryModel, spv.CapabilityVulkanMemoryModelDeviceScope,
	spv.CapabilityDenormPreserve, spv.CapabilitySignedZeroInfNanPreserve, spv.CapabilityRoundingModeRTE,
}

func (r *reader) checkFeatures() {
	m := r.Module
	for _, c := range m.Capabilities {
		if c == spv.CapabilityLinkage {
			unsupported("SPIR-V capability Linkage: link the module with its libraries first")
		} else if !slices.Contains(Capabilities, c) {
			unsupported("SPIR-V capability %v is not supported", c)
		}
	}
	if m.Addressing != spv.AddressingModelLogical {
		unsupported("SPIR-V addressing model %v is not supported", m.Addressing)
	}
	for i := range m.Insts {
		switch in := &m.Insts[i]; in.Op {
		case spv.OpDecorate:
			r.Invariant = r.Invariant || spv.Decoration(in.Args[1]) == spv.DecorationInvariant
		case spv.OpMemberDecorate:
			r.Invariant = r.Invariant || spv.Decoration(in.Args[2]) == spv.DecorationInvariant
		case spv.OpFunction:
			return
		}
	}
}
