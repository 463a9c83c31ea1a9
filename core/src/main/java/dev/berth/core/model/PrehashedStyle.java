package dev.berth.core.model;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.immutables.value.Value;

/**
 * {@link ModelStyle} for keys, whose hash is kept. They write their own {@code with} methods, since
 * a generated one does not name a null collection. {@link PodStyle} says why it is a style.
 */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.SOURCE)
@Value.Style(
    defaults = @Value.Immutable(prehash = true, copy = false),
    visibility = Value.Style.ImplementationVisibility.PACKAGE,
    overshadowImplementation = true,
    jdkOnly = true,
    jdk9Collections = false,
    allowedClasspathAnnotations = Override.class)
@interface PrehashedStyle {}
