/** What a scheduler answers, and why. All types are immutable and thread-safe. */
@NullMarked
@Value.Style(
    visibility = Value.Style.ImplementationVisibility.PACKAGE,
    overshadowImplementation = true,
    jdkOnly = true,
    allowedClasspathAnnotations = Override.class)
package dev.berth.core.decision;

import org.immutables.value.Value;
import org.jspecify.annotations.NullMarked;
