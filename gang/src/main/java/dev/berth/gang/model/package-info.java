/** What goes into a dispatcher and comes out of it. The values are immutable and thread-safe. */
@Value.Style(
    visibility = Value.Style.ImplementationVisibility.PACKAGE,
    overshadowImplementation = true,
    // The hand-written with-methods name a null argument.
    with = "copyWith*",
    jdkOnly = true,
    allowedClasspathAnnotations = Override.class)
@NullMarked
package dev.berth.gang.model;

import org.jspecify.annotations.NullMarked;
import org.immutables.value.Value;
