/** Jobs and their tasks, as state machines, and the changes that they publish. */
@Value.Style(
    visibility = Value.Style.ImplementationVisibility.PACKAGE,
    builtinContainerAttributes = false,
    jdkOnly = true,
    allowedClasspathAnnotations = Override.class)
@NullMarked
package dev.berth.gang.internal.job;

import org.immutables.value.Value;
import org.jspecify.annotations.NullMarked;
