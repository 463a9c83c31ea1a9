/** What filters and scores implement, and what they can see. */
@NullMarked
@Value.Style(
    visibility = Value.Style.ImplementationVisibility.PACKAGE,
    overshadowImplementation = true,
    jdkOnly = true,
    allowedClasspathAnnotations = Override.class)
package dev.berth.core.plugin;

import org.immutables.value.Value;
import org.jspecify.annotations.NullMarked;
