/** YAML and JSON as a tree whose values know where they stand. Every format reads through it. */
@NullMarked
package dev.berth.formats.internal.tree;

import org.jspecify.annotations.NullMarked;
