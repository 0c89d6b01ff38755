// Back-door access to the bench's memories, by name. Values are little-endian, 1 to 8 bytes.
package pinwright_pkg;
  import "DPI-C" function longint unsigned pinwright_memory_read(
    input string name, input longint unsigned address, input int bytes
  );
  import "DPI-C" function void pinwright_memory_write(
    input string name, input longint unsigned address, input int bytes,
    input longint unsigned data
  );
endpackage
