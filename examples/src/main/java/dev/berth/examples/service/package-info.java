/**
 * A job service for one Linux machine, to copy. It can be killed at any moment, and its pods run
 * on. {@code JobService} is all that concerns Berth, and {@code Main} says how to use it.
 */
@NullMarked
package dev.berth.examples.service;

import org.jspecify.annotations.NullMarked;
