/** Says why a pod fits no node. */
@NullMarked
package dev.berth.core.internal.diagnosis;

import org.jspecify.annotations.NullMarked;
