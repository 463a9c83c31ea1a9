/** Queues with guarantees, maximums and weights, and the demand that they leave unmet. */
@Value.Style(
    // A generated with method does not name a null collection.
    defaults = @Value.Immutable(copy = false),
    visibility = Value.Style.ImplementationVisibility.PACKAGE,
    overshadowImplementation = true,
    jdkOnly = true,
    allowedClasspathAnnotations = Override.class)
@NullMarked
package dev.berth.queue;

import org.jspecify.annotations.NullMarked;
import org.immutables.value.Value;
