package dev.berth.benchmarks;

import java.lang.annotation.ElementType;
import java.lang.annotation.Target;

/** Tells NullAway, which knows it by name, that JMH calls this method before any other. */
@Target(ElementType.METHOD)
@interface Initializer {}
