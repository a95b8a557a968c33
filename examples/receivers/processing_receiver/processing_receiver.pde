// Draws each person on a plan of the floor, with their hands and their action.
// It needs no library: depthact sends one plain OSC message in each UDP packet.

import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.nio.charset.StandardCharsets;

final String HOST = "127.0.0.1";  // "0.0.0.0" also receives from other computers, and broadcasts
final int PORT = 9000;
final float PIXELS_PER_METRE = 120;

class Person {
  boolean isPresent;
  String action = "";
  float[] position = new float[3];  // x, z and height
  float[] hands = new float[8];     // x, y, z and a flag for the left hand, then for the right
}

Person[] people = new Person[6];
ByteBuffer packet = ByteBuffer.allocate(65536);
DatagramChannel channel;

void setup() {
  size(720, 600);
  textSize(24);
  for (int index = 0; index < people.length; index++) people[index] = new Person();
  try {
    channel = DatagramChannel.open().bind(new InetSocketAddress(HOST, PORT));
    channel.configureBlocking(false);
  } catch (java.io.IOException error) {
    throw new RuntimeException("Cannot listen on port " + PORT, error);
  }
}

void draw() {
  receiveMessages();
  background(0);
  for (Person person : people) {
    if (!person.isPresent) continue;
    drawMarker(person.position[0], person.position[1], 48, person.action);
    for (int offset = 0; offset < 8; offset += 4) {
      if (person.hands[offset + 3] > 0) drawMarker(person.hands[offset], person.hands[offset + 2], 16, "");
    }
  }
}

void drawMarker(float xMetres, float zMetres, float diameter, String caption) {
  float x = width / 2 + xMetres * PIXELS_PER_METRE;
  float y = height - zMetres * PIXELS_PER_METRE;
  circle(x, y, diameter);
  text(caption, x + diameter, y);
}

void receiveMessages() {
  try {
    while (channel.receive(packet) != null) {
      packet.flip();
      String[] address = readString().split("/");  // "", "depthact", "person", slot, name
      if (address.length == 5 && address[2].equals("person")) {
        handleMessage(people[Integer.parseInt(address[3]) - 1], address[4], readString());
      }
      packet.clear();
    }
  } catch (java.io.IOException error) {
    throw new RuntimeException("Cannot receive on port " + PORT, error);
  }
}

void handleMessage(Person person, String name, String typeTags) {
  if (name.equals("present")) person.isPresent = packet.getInt() == 1;
  if (name.equals("position")) readNumbers(person.position, typeTags);
  if (name.equals("hands")) readNumbers(person.hands, typeTags);
  if (name.equals("start")) person.action = readString();
  if (name.equals("end")) person.action = "";
}

void readNumbers(float[] values, String typeTags) {
  for (int index = 0; index < values.length; index++) {
    values[index] = typeTags.charAt(index + 1) == 'f' ? packet.getFloat() : packet.getInt();
  }
}

// An OSC string ends with a zero byte, and is padded to a multiple of four bytes.
String readString() {
  int start = packet.position();
  int byteCount = 0;
  while (packet.get(start + byteCount) != 0) byteCount++;
  packet.position(start + (byteCount / 4 + 1) * 4);
  return new String(packet.array(), start, byteCount, StandardCharsets.UTF_8);
}
