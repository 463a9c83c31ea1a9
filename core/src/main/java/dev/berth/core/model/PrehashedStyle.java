package dev.berth.core.model;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.immutables.value.Value;

/** {@link ModelStyle} for keys, whose hash is kept. {@link PodStyle} says why it is a style. */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.SOURCE)
@Value.Style(
    defaults = @Value.Immutable(prehash = true),
    visibility = Value.Style.ImplementationVisibility.PACKAGE,
    overshadowImplementation = true,
    jdkOnly = true,
    jdk9Collections = false,
    allowedClasspathAnnotations = Override.class)
@interface PrehashedStyle {}
