/**
 * Describes hardware as trees of cells, and what tenants own of them. Give a {@link
 * dev.berth.topology.CellConfig} to the gang module's dispatcher to schedule with it.
 */
@Value.Style(
    // A generated with method does not name a null collection.
    defaults = @Value.Immutable(copy = false),
    visibility = Value.Style.ImplementationVisibility.PACKAGE,
    overshadowImplementation = true,
    jdkOnly = true,
    allowedClasspathAnnotations = Override.class)
@NullMarked
package dev.berth.topology;

import org.jspecify.annotations.NullMarked;
import org.immutables.value.Value;
