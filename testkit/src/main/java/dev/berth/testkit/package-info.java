/** A contract test for plugins; random clusters and histories, and what must be true of them. */
@NullMarked
package dev.berth.testkit;

import org.jspecify.annotations.NullMarked;
