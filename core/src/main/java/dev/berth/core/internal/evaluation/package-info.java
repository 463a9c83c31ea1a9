/** Runs the filters and scores that give a node its value for one pod. */
@NullMarked
package dev.berth.core.internal.evaluation;

import org.jspecify.annotations.NullMarked;
