/** The geometry of NVIDIA's Multi-Instance GPU. */
@NullMarked
package dev.berth.core.internal.mig;

import org.jspecify.annotations.NullMarked;
