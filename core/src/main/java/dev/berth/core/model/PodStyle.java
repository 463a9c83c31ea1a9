package dev.berth.core.model;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.immutables.value.Value;

/**
 * {@link ModelStyle} with a constructor for a builder, and the {@code with} names left to {@link
 * Pod}. Options written on the class itself would stay in its class file, and warn whoever compiles
 * against it without Immutables.
 */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.SOURCE)
@Value.Style(
    defaults = @Value.Immutable(builder = false),
    allParameters = true,
    with = "copyWith*",
    visibility = Value.Style.ImplementationVisibility.PACKAGE,
    overshadowImplementation = true,
    jdkOnly = true,
    jdk9Collections = false,
    allowedClasspathAnnotations = Override.class)
@interface PodStyle {}
